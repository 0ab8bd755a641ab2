"""Users' arrays, labels and tables, turned into what the kernels take."""
