"""A question's tokens, which the readers use up. Whatever is left was not understood."""

from collections.abc import Collection, Iterator

from .tokens import Token

GLUE = ("filler", "be", "have", "of", "in", "verb")


class Stream:
    def __init__(self, question: str, tokens: list[Token]) -> None:
        self.question, self.tokens = question, tokens

    def each(self, *tags: str) -> Iterator[Token]:
        """The unused tokens with these tags, leaving out any that get used along the way."""
        return (token for token in list(self.tokens) if token.tag in tags and not token.used)

    def first(self, *tags: str) -> Token | None:
        return next(self.each(*tags), None)

    def has(self, *tags: str) -> bool:
        return any(token.tag in tags for token in self.tokens)

    def take(self, *tags: str) -> list[Token]:
        found = list(self.each(*tags))
        self.use(*found)
        return found

    @staticmethod
    def use(*tokens: Token | None) -> None:
        for token in filter(None, tokens):
            token.used = True

    def previous(self, token: Token) -> Token | None:
        at = self.tokens.index(token)
        return self.tokens[at - 1] if at else None

    def next(self, token: Token, skipping: Collection[str] = ()) -> Token | None:
        following = self.tokens[self.tokens.index(token) + 1 :]
        return next((other for other in following if other.tag not in skipping), None)

    def after(self, token: Token, *tags: str, skipping: Collection[str] = GLUE) -> Token | None:
        """The next unused token with one of the tags, if only `skipping` lies between. "used" counts as a tag."""
        return self._nearest(self.tokens[self.tokens.index(token) + 1 :], tags, skipping)

    def before(self, token: Token, *tags: str, skipping: Collection[str] = GLUE) -> Token | None:
        return self._nearest(self.tokens[: self.tokens.index(token)][::-1], tags, skipping)

    @staticmethod
    def _nearest(tokens: list[Token], tags: Collection[str], skipping: Collection[str]) -> Token | None:
        for token in tokens:
            tag = "used" if token.used and token.tag not in (*skipping, "versus") else token.tag
            if tag in tags:
                return token
            if tag not in skipping and not (token.soft and "verb" in skipping):
                return None
        return None

    def move_before(self, token: Token, other: Token) -> None:
        self.tokens.remove(token)
        self.tokens.insert(self.tokens.index(other), token)
