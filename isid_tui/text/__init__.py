"""Operations on users' text that every layer needs: escaping it for output, and matching it in a search."""
