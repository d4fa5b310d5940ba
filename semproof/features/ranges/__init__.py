"""How large a quantity can be, and when a claim holds."""
