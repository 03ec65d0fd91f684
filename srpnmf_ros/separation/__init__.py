"""A voice for each talker, guided by the engine's estimates."""
