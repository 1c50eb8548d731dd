"""From results to figures, pages and exports."""
