"""How the open arena pairs outputs. docs/pairing.md gives the reasons."""
