"""Reading judged battles. A page searches one dump's index, and fetches only the texts that it shows."""
