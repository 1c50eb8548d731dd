"""From course vectors and enrollments to short lists for a person to judge."""
