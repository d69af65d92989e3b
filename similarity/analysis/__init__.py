"""The analysis of a site, from which every clean list, trap and page cluster comes."""
