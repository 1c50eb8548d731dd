"""From enrollments to course vectors and their uses. Tables and arrays in, tables and arrays out."""
