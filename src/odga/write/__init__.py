"""Result tables, summaries and reports."""
