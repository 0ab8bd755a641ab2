"""Objects that MATLAB saved, turned into ours."""
