"""Support vector machines: kernel rows, sequential minimal optimization, and voting."""
