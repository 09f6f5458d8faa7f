"""What Python's own types do: numbers, strings, containers and loops over them."""
