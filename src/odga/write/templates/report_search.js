// Text as it is searched: in lower case, and with 3,449 the same as 3449.
const searchable = (text) => text.toLowerCase().replace(/\s+/g, " ").replace(/(\d),(?=\d{3}(?!\d))/g, "$1");

// A test that every term of the query is in a text. "row 27" is one term, and a number matches only as a whole.
function matcherFor(query) {
  const terms = searchable(query).match(/\b(?:row|line|column) \d+(?!\S)|\S+/g) ?? [];
  const patterns = terms.map((term) => {
    const literal = term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const isNumber = /^(?:\w+ )?\d+(?:\.\d+)?$/.test(term);
    return new RegExp(isNumber ? `(?:^|[^\\d.])${literal}(?:\\.0+)?(?!\\.?\\d)` : literal);
  });
  return (text) => patterns.every((pattern) => pattern.test(text));
}
