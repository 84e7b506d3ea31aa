"""From raw counts to bands that are relative to white."""
