"""Between-group analysis (Culhane et al. 2002, Bioinformatics 18:1600)."""
