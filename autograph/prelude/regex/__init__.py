"""Regular expressions. A constant pattern becomes tables, and only the walk over them is traced."""
