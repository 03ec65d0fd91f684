"""Who is there: votes to talkers and other sounds."""
