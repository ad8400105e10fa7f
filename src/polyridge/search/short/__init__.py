"""`--max-terms`: a short equation, whose terms are products of inputs that a person can read."""
