"""Error-correcting output codes (Dietterich and Bakiri, 1995; Allwein et al., 2000)."""
