package questions

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session/answers"
	"mcploupe/session/answers/draft"
	"mcploupe/views"
	"mcploupe/views/dialog"
)

const anywayKey, draftKey = "ctrl+s", "alt+m"

// samplingBody shows a sampling request, and the reply that is being composed.
type samplingBody struct {
	openQuestion
	tools        []answers.Tool
	conversation *conversation
	// request is the conversation, followed by the terms unless there is room for those beside it.
	request, terms reading
	wide           bool
	// placed is the width for which the conversation was scrolled to its last message.
	placed int
	reply  *composer
	parts  []part

	// refused is the answer that was last held back, which may then be sent anyway.
	refused string
	// stopDraft is set while a model is drafting.
	stopDraft context.CancelFunc
}

func (o openQuestion) askSampling(start protocol.JSON) tea.Cmd {
	q, theme := o.question, o.asker.Theme
	b := &samplingBody{openQuestion: o, tools: answers.Tools(q)}
	var decoding tea.Cmd
	b.conversation, decoding = newConversation(theme, q)
	b.terms = reading{theme: theme, render: func(width int) []string { return termsLines(theme, q, width) }}
	b.request = reading{theme: theme, version: func() int { return b.conversation.decoded }, render: func(width int) []string {
		if b.wide {
			return b.conversation.lines(width)
		}
		return slices.Concat(b.conversation.lines(width), []string{""}, termsLines(theme, q, width))
	}}
	b.reply = newComposer(theme, b.tools, o.noteEdit)
	if start != nil {
		b.reply.load(answers.ReplyOf(start))
	} else if len(b.tools) == 1 && answers.ChoiceOf(q) == answers.ToolsRequired {
		b.reply.addCall(answers.ToolCall{Name: b.tools[0].Name})
	}

	o.body = b
	o.buttons = []button{{label: "Send", run: func() tea.Cmd { return b.submit(false) }, answer: func() protocol.JSON { return b.reply.value().Answer(q) }}}
	if len(b.tools) > 0 {
		o.buttons = append(o.buttons, button{key: "ctrl+f", label: "Call a tool", run: b.chooseTool})
	}
	o.buttons = append(o.buttons, button{key: draftKey, alias: "ctrl+y", label: "Model drafts", run: b.draft}, o.actionButton(declineKey, "", "Decline", answers.Decline))
	o.edit()
	return decoding
}

func (b *samplingBody) chooseTool() tea.Cmd {
	pick := func(index int) tea.Cmd {
		b.edit()
		b.reply.remember()
		b.reply.addCall(answers.ToolCall{Name: b.tools[index].Name})
		return nil
	}
	if len(b.tools) == 1 {
		return pick(0)
	}
	items := make([]dialog.Item, len(b.tools))
	for i, tool := range b.tools {
		summary, _, _ := strings.Cut(strings.TrimSpace(tool.Description), "\n")
		items[i] = dialog.Item{Label: tool.Name, Detail: summary}
	}
	return views.Open(child{dialog.NewChoose(b.asker.Theme, dialog.ChooseOptions{Title: "Call a tool", Items: items, Pick: pick}), b.step})
}

// submit sends the reply. One that breaks the request's terms is sent only with anyway, after the same reply was refused once.
func (b *samplingBody) submit(anyway bool) tea.Cmd {
	b.edit()
	if b.stopDraft != nil {
		b.warn("A draft is on its way: wait for it, or stop it with " + draftKey + ".")
		return nil
	}
	reply := b.reply.value()
	answer := reply.Answer(b.question)
	overridden := anyway && b.refused == string(answer)
	b.refused, b.note = string(answer), ""
	if b.reply.showProblem(overridden) {
		return nil
	}
	var problem string
	if err := reply.CheckChoice(b.question); err != nil {
		problem = err.Error()
	} else if reply.Text == "" && len(reply.Calls) == 0 {
		problem = "the reply is empty"
	}
	if problem != "" && !overridden {
		b.warn("Not sent (" + anywayKey + " sends it anyway): " + problem + ".")
		return nil
	}
	return b.send(answer)
}

// draft starts the model on a reply, or stops it.
func (b *samplingBody) draft() tea.Cmd {
	model, q := b.asker.options.Model, b.question
	if model == nil {
		b.warn("No model is set up. Give base_url and model under [drafting] in config.toml: any OpenAI-compatible endpoint will do.")
		return nil
	}
	if b.stopDraft != nil {
		b.stopDraft()
		b.stopDraft, b.note = nil, ""
		return nil
	}
	ctx, stop := context.WithCancel(b.ctx)
	b.stopDraft = stop
	b.say("Drafting with " + model.Name + "; " + draftKey + " stops it.")
	var reply draft.Draft
	return views.Async(func() (err error) {
		reply, err = model.Draft(ctx, q)
		return err
	}, func(err error) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		stop()
		b.stopDraft = nil
		if err != nil {
			b.warn("No draft: " + err.Error())
			return nil
		}
		b.reply.replace(reply.Reply)
		b.edit()
		if reply.Warning != "" {
			b.warn("Drafted by " + reply.Model + ". " + reply.Warning)
		} else {
			b.say("Drafted by " + reply.Model + ". Nothing is sent until you press enter.")
		}
		return nil
	})
}

func (b *samplingBody) setFocused(focused bool) { b.reply.setFocused(focused) }
func (b *samplingBody) Typing() bool            { return b.reply.Typing() }

func (b *samplingBody) Actions() []views.Action {
	actions := append(b.request.paging(), b.reply.Actions()...)
	if b.wide && len(b.terms.drawn) > b.terms.rows {
		actions = append(actions,
			views.Action{Keys: views.Keys("shift+down"), Label: "Scroll the tools down", Hint: "more tools", Motion: true, Run: views.Do(func() { b.terms.scroll.By(b.terms.rows / 2) })},
			views.Motion("Scroll the tools up", func() { b.terms.scroll.By(-b.terms.rows / 2) }, "shift+up"))
	}
	return append(actions, views.Action{Keys: views.Keys(anywayKey), Label: "Send although the reply breaks the request's terms", Run: func() tea.Cmd { return b.submit(true) }})
}

func (b *samplingBody) Update(msg tea.Msg) tea.Cmd { return route(msg, b.reply, b.parts...) }

// columns returns the widths of the conversation and of the terms beside it, if they are.
func (b *samplingBody) columns(width int) (left, right int) {
	if wide := width >= wideFrom; wide != b.wide {
		b.wide = wide
		b.request.memo.Forget()
	}
	if !b.wide {
		return width, 0
	}
	return width - width*3/8 - 1, width * 3 / 8
}

func (b *samplingBody) size(maxWidth int) (width, height int) {
	const widest = 150
	width = min(maxWidth, widest)
	left, right := b.columns(width)
	height = len(b.request.lines(left))
	if b.wide {
		height = max(height, len(b.terms.lines(right)))
	}
	return width, height + b.reply.height(width)
}

func (b *samplingBody) View(width, height int) []string {
	theme := b.asker.Theme
	left, right := b.columns(width)
	wanted := len(b.request.lines(left))
	if b.wide {
		wanted = max(wanted, len(b.terms.lines(right)))
	}
	rows := max(height-b.reply.height(width), min(wanted, height/3))
	if b.placed != width && b.request.memo.Complete() {
		// The last message is the one to answer, so its start is in view, with as much as fits before it.
		b.placed, b.request.scroll.Top = width, max(min(b.conversation.lastStart, len(b.request.drawn)-rows), 0)
	}
	lines := b.request.View(left, rows)
	b.parts = []part{{&b.request, views.Rect{Width: left, Height: rows}}, {b.reply, views.Rect{Y: rows, Width: width, Height: height - rows}}}
	if b.wide {
		lines = views.Beside(lines, slices.Repeat([]string{theme.Border.Render(theme.Vertical)}, rows), b.terms.View(right, rows))
		b.parts = append(b.parts, part{&b.terms, views.Rect{X: left + 1, Width: right, Height: rows}})
	}
	return append(lines, b.reply.View(width, height-rows)...)
}
