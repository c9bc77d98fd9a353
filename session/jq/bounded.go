package jq

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// smallInput is the most input, with its variables, on which a bounded query runs in this process.
const smallInput = 16 << 10

// boundedFunctions each give one result, which cannot be made to grow by calling them again.
var boundedFunctions = []string{
	"ascii_downcase", "contains", "endswith", "first", "fromjson", "has", "keys", "last", "length",
	"not", "sort", "startswith", "test", "tonumber", "type",
}

var boundedOperators = []gojq.Operator{
	gojq.OpPipe, gojq.OpAnd, gojq.OpOr, gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe,
}

// bounded reports whether a query only selects, compares and tests. It then has no loop and builds
// nothing, so the sizes of the query and the input bound its memory, and it needs no worker.
func bounded(q *gojq.Query) bool {
	switch {
	case q == nil:
		return true
	case q.Meta != nil || len(q.Imports) > 0 || len(q.FuncDefs) > 0 || len(q.Patterns) > 0:
		return false
	case q.Term != nil:
		return boundedTerm(q.Term)
	}
	return slices.Contains(boundedOperators, q.Op) && bounded(q.Left) && bounded(q.Right)
}

func boundedTerm(term *gojq.Term) bool {
	if slices.ContainsFunc(term.SuffixList, func(suffix *gojq.Suffix) bool { return !boundedIndex(suffix.Index) }) {
		return false
	}
	switch term.Type {
	case gojq.TermTypeIdentity, gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	case gojq.TermTypeString:
		return len(term.Str.Queries) == 0
	case gojq.TermTypeIndex:
		return boundedIndex(term.Index)
	case gojq.TermTypeQuery:
		return bounded(term.Query)
	case gojq.TermTypeFunc:
		known := strings.HasPrefix(term.Func.Name, "$") || slices.Contains(boundedFunctions, term.Func.Name)
		return known && !slices.ContainsFunc(term.Func.Args, func(arg *gojq.Query) bool { return !bounded(arg) })
	default:
		return false
	}
}

func boundedIndex(index *gojq.Index) bool {
	return index != nil && (index.Str == nil || len(index.Str.Queries) == 0) && bounded(index.Start) && bounded(index.End)
}
