package filter

// FieldDoc describes a field for the manual.
type FieldDoc struct {
	Example, Matches string
	// Choices lists the values of a field that has only so many.
	Choices []string
}

// Reference describes every field of the language.
func Reference() (docs []FieldDoc) {
	for _, f := range fields() {
		docs = append(docs, FieldDoc{f.example, f.matches, f.choices})
	}
	return docs
}
