"""From a click log to features and alerts. Tables and arrays in, tables and arrays out."""
