"""Questions as data: typed plans, the SQL they compile to, and the cells they select."""
