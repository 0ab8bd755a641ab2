"""MAT-files in and out, and side-by-side checks against MATLAB."""
