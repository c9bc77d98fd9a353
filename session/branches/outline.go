package branches

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcploupe/session/steps"

	"mcploupe/protocol"
)

// ItemKind is what an Item stands for.
type ItemKind uint8

// The kinds of item.
const (
	// RevisionItem is the top of one era's tree.
	RevisionItem ItemKind = iota
	// QuestionItem has the choices at a question as its children.
	QuestionItem
	// ChoiceItem leads to the one QuestionItem that is its child.
	ChoiceItem
	// LeafItem is one or more choices that end alike.
	LeafItem
	UntriedItem
	// FoldedItem stands for the branches that end as they do in the first revision.
	FoldedItem
)

// Item is a line of a tree as it is drawn.
type Item struct {
	Kind ItemKind
	// Labels has the revision, the question's text, or one entry for each choice. Detail is a choice's, or why it is untried.
	Labels []string
	Detail string
	// Question is set for a QuestionItem.
	Question *Question
	// Branches has one for each of a leaf's Labels. For any other item it has all that are below it.
	Branches []*Branch
	// Depth is how many of those branches' Steps come before the item's question or choice.
	Depth    int
	Children []*Item
}

// Layout says how an outline is shortened. The zero Layout has a leaf for each branch.
type Layout struct {
	// Group makes one leaf of the choices at a question that end alike.
	Group bool
	// Fold leaves out of a later revision the branches that end as in the first.
	Fold bool
}

// Outline returns an item for each revision. It takes time in proportion to the tree.
func (t *Tree) Outline(layout Layout) (items []*Item) {
	var revisions []protocol.Revision
	all := map[protocol.Revision][]route{}
	add := func(r route) {
		if all[r.setup.Revision] == nil {
			revisions = append(revisions, r.setup.Revision)
		}
		all[r.setup.Revision] = append(all[r.setup.Revision], r)
	}
	for _, b := range t.Branches {
		add(route{setup: b.Setup, steps: b.Steps, branch: b})
	}
	for i, u := range t.Untried {
		add(route{setup: u.Setup, steps: u.Steps, untried: &t.Untried[i]})
	}
	groups := map[string]int{}
	for i, revision := range revisions {
		item := &Item{Kind: RevisionItem, Labels: []string{string(revision)}, Branches: branchesOf(all[revision])}
		var folded []*Branch
		routes := slices.DeleteFunc(all[revision], func(r route) bool {
			if r.branch == nil {
				return false
			}
			path := strings.Join(r.branch.Path(), "\x00")
			if i == 0 {
				groups[path] = r.branch.Group
			} else if layout.Fold && groups[path] == r.branch.Group && !r.branch.Failed() {
				folded = append(folded, r.branch)
				return true
			}
			return false
		})
		item.Children = layout.setups(routes)
		if len(folded) > 0 {
			label := fmt.Sprintf("%s as in %s", countBranches(len(folded)), revisions[0])
			item.Children = append(item.Children, &Item{Kind: FoldedItem, Labels: []string{label}, Branches: folded})
		}
		items = append(items, item)
	}
	return items
}

// route is the way to a branch's end, or to something untried.
type route struct {
	setup   Setup
	steps   []Step
	branch  *Branch
	untried *Untried
}

func branchesOf(routes []route) (all []*Branch) {
	for _, r := range routes {
		if r.branch != nil {
			all = append(all, r.branch)
		}
	}
	return all
}

// split parts routes by a key, in the order in which the keys first come.
func split[K comparable](routes []route, key func(route) K) (parts [][]route) {
	places := map[K]int{}
	for _, r := range routes {
		at, known := places[key(r)]
		if !known {
			at, parts = len(parts), append(parts, nil)
			places[key(r)] = at
		}
		parts[at] = append(parts[at], r)
	}
	return parts
}

func (l Layout) setups(routes []route) (items []*Item) {
	for _, part := range split(routes, func(r route) Setup { return r.setup }) {
		labels := part[0].setup.Labels()
		if labels == nil && (len(part) > 1 || len(part[0].steps) > 0) {
			items = append(l.questions(part, 0), items...)
		} else {
			items = append(items, l.choice(part, labels, "", 0))
		}
	}
	return l.group(items)
}

// choice returns the item for the routes that share a choice, of which so many steps are behind.
func (l Layout) choice(routes []route, labels []string, detail string, behind int) *Item {
	item := &Item{Kind: ChoiceItem, Labels: []string{joinPath(labels)}, Detail: detail, Branches: branchesOf(routes), Depth: max(behind-1, 0)}
	switch only := routes[0]; {
	case len(routes) == 1 && only.untried != nil && only.untried.Question == nil:
		item.Kind, item.Detail = UntriedItem, only.untried.Reason
	case len(routes) == 1 && only.branch != nil:
		item.Kind = LeafItem
		if rest := worthNaming(only.steps[behind:], only.branch.Outcome); len(rest) > 0 {
			item.Labels[0], item.Detail = joinPath(append(labels, pathOf(Setup{}, rest)...)), ""
		}
	default:
		item.Children = l.questions(routes, behind)
	}
	return item
}

// worthNaming returns the steps at the end of a branch that do not go without saying: those up to
// the last that is no default answer, or else up to the first question that came again.
func worthNaming(rest []Step, outcome steps.Ending) []Step {
	rest = slices.DeleteFunc(slices.Clone(rest), func(step Step) bool { return step.Action == Object })
	for at, step := range slices.Backward(rest) {
		if step.Action != Accept || outcome == steps.Loop {
			return rest[:at+1]
		}
	}
	return rest[:slices.IndexFunc(rest, func(step Step) bool { return step.Again })+1]
}

// questions returns what comes after so many steps. That is one question, unless the server is not consistent.
func (l Layout) questions(routes []route, depth int) (items []*Item) {
	questionOf := func(r route) *Question {
		if depth < len(r.steps) {
			return r.steps[depth].Question
		}
		if r.untried != nil {
			return r.untried.Question
		}
		return nil
	}
	for _, part := range split(routes, questionOf) {
		q := questionOf(part[0])
		if q == nil {
			for _, r := range part {
				items = append(items, l.choice([]route{r}, nil, "", depth))
			}
			continue
		}
		item := &Item{Kind: QuestionItem, Labels: []string{q.Text}, Question: q, Branches: branchesOf(part), Depth: depth}
		var untried []*Item
		part = slices.DeleteFunc(part, func(r route) bool {
			if len(r.steps) == depth {
				untried = append(untried, &Item{Kind: UntriedItem, Labels: r.untried.Labels, Detail: r.untried.Reason, Depth: depth})
			}
			return len(r.steps) == depth
		})
		for _, same := range split(part, func(r route) string { return r.steps[depth].Label }) {
			step := same[0].steps[depth]
			item.Children = append(item.Children, l.choice(same, []string{step.Label}, step.Detail, depth+1))
		}
		item.Children = append(l.group(item.Children), untried...)
		items = append(items, item)
	}
	return items
}

// group joins each leaf to the first that ends alike. The default answer to a form keeps its own, for its Detail.
func (l Layout) group(items []*Item) []*Item {
	first := map[int]*Item{}
	return slices.DeleteFunc(items, func(item *Item) bool {
		if !l.Group || item.Kind != LeafItem || item.Detail != "" {
			return false
		}
		joined := cmp.Or(first[item.Branches[0].Group], item)
		first[item.Branches[0].Group] = joined
		if joined != item {
			joined.Labels, joined.Branches = append(joined.Labels, item.Labels...), append(joined.Branches, item.Branches...)
		}
		return joined != item
	})
}
