"""From enrollments to course vectors. Tables and arrays in, tables and arrays out."""
