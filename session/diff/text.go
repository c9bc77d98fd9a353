package diff

// Sign returns the two characters that start a line of a kind, as in a unified diff.
func (k Kind) Sign() string {
	switch k {
	case Added:
		return "+ "
	case Removed:
		return "- "
	default:
		return "  "
	}
}

// Text returns a change as plain lines that each start with a Sign: its Lines if it has any, or else its values.
func (c Change) Text() []string {
	var lines []string
	for _, line := range c.Lines {
		lines = append(lines, line.Kind.Sign()+line.Text)
	}
	if c.Lines == nil && c.Before != nil {
		lines = append(lines, Removed.Sign()+string(c.Before.Compact()))
	}
	if c.Lines == nil && c.After != nil {
		lines = append(lines, Added.Sign()+string(c.After.Compact()))
	}
	return lines
}
