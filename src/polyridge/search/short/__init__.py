"""`--max-terms`: a short equation in plain powers of the inputs."""
