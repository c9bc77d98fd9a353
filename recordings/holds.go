package recordings

// Holds reports whether Search would find text in a frame with this Data.
func Holds(data []byte, text string) bool {
	s := searcher{text: newFinder(text)}
	return s.holdsText(data)
}
