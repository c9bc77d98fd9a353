package cli

import "mcploupe/internal/text"

func suggestion(typed string, names []string) string { return text.Suggestion(typed, names) }
