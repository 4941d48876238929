"""How a function skill is called: the executor, and the checks that it makes on the way."""
