"""Files in, stored datasets and proportions out."""
