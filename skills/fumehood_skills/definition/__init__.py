"""How a function skill is declared, described as JSON Schema, and registered."""
