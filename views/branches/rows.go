package branches

import (
	"fmt"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/branches"
	"mcploupe/session/steps"
	"mcploupe/views"
)

// row is a line of the tree. A choice shares its row with the question that it leads to, which spares a level.
type row struct {
	*branches.Item
	// question is the item of the question on this row, if any.
	question *branches.Item
	// key is the same for this place as the tree grows.
	key string
	// lasts says, for each level down to the row's own, whether it is the last of its siblings.
	lasts    []bool
	foldable bool
}

func (r row) isLeaf() bool {
	return r.Kind == branches.LeafItem || r.Kind == branches.FoldedItem
}

// layOut makes the rows anew, and keeps the cursor on its branch or its place.
func (p *Pane) layOut() {
	var key string
	var selected *branches.Branch
	if len(p.rows) > 0 {
		key, selected = p.current().key, p.branch()
	}
	outline := p.shown.Tree.Outline(branches.Layout{Group: !p.apart, Fold: !p.apart})
	if len(outline) == 0 {
		outline = []*branches.Item{{Kind: branches.RevisionItem, Labels: []string{""}}}
	}
	p.rows = nil
	for _, revision := range outline {
		p.addRows(revision, "", nil)
	}
	p.cursor.Index = min(p.cursor.Index, len(p.rows)-1)
	if at := slices.IndexFunc(p.rows, func(r row) bool { return r.key == key }); at >= 0 {
		p.cursor.Index = at
	}
	if selected != nil {
		p.selectBranch(selected)
	}
}

func (p *Pane) addRows(item *branches.Item, above string, lasts []bool) {
	r, children := row{Item: item, key: above + "\x00" + item.Labels[0], lasts: lasts}, item.Children
	if item.Kind == branches.QuestionItem {
		r.question = item
	} else if item.Kind == branches.ChoiceItem && len(children) == 1 && children[0].Kind == branches.QuestionItem {
		r.question, children = children[0], children[0].Children
	}
	r.foldable = len(children) > 0
	p.rows = append(p.rows, r)
	if p.folded[r.key] {
		return
	}
	for i, child := range children {
		p.addRows(child, r.key, append(slices.Clip(lasts), i == len(children)-1))
	}
}

// guideWidth is the cells that each level of the tree takes.
const guideWidth = 3

// column returns where the endings start: after the widest choice, but never past the middle.
func (p *Pane) column(width int) (column int) {
	const edge = 4
	for _, r := range p.rows {
		if r.Kind == branches.LeafItem || r.Kind == branches.UntriedItem {
			column = max(column, guideWidth*len(r.lasts)+views.Width(p.choices(r, width))+edge)
		}
	}
	return min(column, width/2)
}

// guides draws the edges that lead to a row. Of a very deep one it draws the last.
func guides(theme *views.Theme, lasts []bool, width int) string {
	var drawn strings.Builder
	if most := max(width/guideWidth, 1); len(lasts) > most {
		lasts = lasts[len(lasts)-most:]
		drawn.WriteString(theme.Ellipsis)
	}
	for i, last := range lasts {
		switch own := i == len(lasts)-1; {
		case own && last:
			drawn.WriteString(theme.Box.BottomLeft + theme.Horizontal + " ")
		case own:
			drawn.WriteString(theme.TeeLeft + theme.Horizontal + " ")
		case last:
			drawn.WriteString(views.Spaces(guideWidth))
		default:
			drawn.WriteString(theme.Vertical + "  ")
		}
	}
	return theme.Faint.Render(drawn.String())
}

func (p *Pane) drawRow(r row, column, width int) string {
	theme := p.ws.Theme
	line := guides(theme, r.lasts, width/3)
	switch r.Kind {
	case branches.LeafItem, branches.UntriedItem:
		line += p.choices(r, column-views.Width(line)-len(" - "))
		edge := strings.Repeat(theme.Horizontal, max(column-views.Width(line)-2, 1))
		return line + " " + theme.Border.Render(edge) + " " + p.ending(r, width)
	case branches.FoldedItem:
		return line + p.changeMark(r.Branches) + theme.Muted.Render(r.Labels[0])
	case branches.RevisionItem:
		line = theme.Title.Render(text.Preview(p.shown.Tree.Name, width/2)) + "  " + theme.Muted.Render(text.Safe(r.Labels[0]))
	case branches.ChoiceItem:
		line += p.choices(r, width/3)
		if r.question != nil {
			line += " " + theme.Faint.Render(theme.Out) + " "
		}
	case branches.QuestionItem:
	}
	if r.question != nil {
		q := r.question.Question
		line += theme.Server.Render(q.Kind+":") + " " + theme.Strong.Render(text.Preview(q.Text, width))
	}
	if !p.folded[r.key] {
		return line
	}
	note := theme.Muted.Render(fmt.Sprint(theme.Collapsed, " ", len(r.Branches), " hidden"))
	if slices.ContainsFunc(r.Branches, (*branches.Branch).Failed) {
		note += " " + theme.Failure.Render(theme.Cross)
	}
	return views.Spread(theme, line, " "+p.changeMark(r.Branches)+note, width)
}

// choices draws as many of a row's labels as fit, and counts the rest.
func (p *Pane) choices(r row, room int) string {
	const narrowest, counter = 8, len(" +99")
	theme, style := p.ws.Theme, views.Style{}
	switch {
	case r.Kind == branches.UntriedItem:
		style = theme.Muted
	case r.Kind == branches.LeafItem && r.Branches[0].Failed():
		style = theme.Failure.Over(theme.Strong)
	}
	room = max(room, narrowest)
	joined, count := text.Preview(r.Labels[0], room), 1
	for ; count < len(r.Labels); count++ {
		longer, spare := joined+", "+text.Preview(r.Labels[count], room), counter
		if count == len(r.Labels)-1 {
			spare = 0
		}
		if views.Width(longer)+spare > room {
			break
		}
		joined = longer
	}
	if count < len(r.Labels) {
		more := fmt.Sprint(" +", len(r.Labels)-count)
		return style.Render(views.Clip(theme, joined, room-len(more))) + theme.Muted.Render(more)
	}
	drawn := style.Render(views.Clip(theme, joined, room))
	if detail := text.Preview(r.Detail, room); r.Kind != branches.UntriedItem && detail != "" && views.Width(drawn+" "+detail) <= room {
		drawn += " " + theme.Muted.Render(detail)
	}
	return drawn
}

func (p *Pane) changeMark(all []*branches.Branch) string {
	theme := p.ws.Theme
	at := slices.IndexFunc(all, func(b *branches.Branch) bool { return p.changes[b].After != nil })
	switch {
	case at < 0:
		return ""
	case p.changes[all[at]].Before == nil:
		return theme.Accent.Over(theme.Strong).Render("[new]") + " "
	}
	return theme.Accent.Over(theme.Strong).Render("[changed]") + " "
}

// ending draws how a leaf ended, and then the one thing that is most worth knowing of it.
func (p *Pane) ending(r row, width int) string {
	theme := p.ws.Theme
	if r.Kind == branches.UntriedItem {
		return theme.Warning.Render(theme.Wait+" untried") + " " + theme.Muted.Render(text.Preview(r.Detail, width))
	}
	b := r.Branches[0]
	style, said := theme.Muted, b.Summary
	switch {
	case b.Outcome != steps.OK && b.Outcome != steps.Error:
		style = theme.Failure
		if b.Cause != "" {
			said = strings.TrimSpace(b.Cause)
		}
	case b.Failed():
		style, said = theme.Failure, theme.Cross+" MUST "+b.Findings[0].Rule.ID
	case len(b.Remarks) > 0:
		style, said = theme.Warning, theme.Alert+" "+b.Remarks[0]
	case len(b.Findings) > 0 && b.Findings[0].Severity == session.Should:
		style, said = theme.Warning, theme.Alert+" SHOULD "+b.Findings[0].Rule.ID
	}
	word := outcomeWord(theme, b)
	return word + views.Spaces(len("x error")-views.Width(word)) + " " + p.changeMark(r.Branches) + style.Render(text.Preview(said, width))
}

func outcomeWord(theme *views.Theme, b *branches.Branch) string {
	switch b.Outcome {
	case steps.OK:
		return theme.Success.Render(theme.Check + " ok")
	case steps.Error:
		return theme.Info.Render(theme.Ring + " error")
	default:
		return theme.Failure.Over(theme.Strong).Render(theme.Cross + " " + string(b.Outcome))
	}
}
