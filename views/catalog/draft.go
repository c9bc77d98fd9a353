package catalog

import (
	"bytes"
	"context"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/form"
)

// draft is the user's work on one item. It outlasts changes to the list and restarts of the server.
type draft struct {
	item *session.Item
	// form is nil for a resource and for a malformed entry.
	form   *form.Form
	schema protocol.JSON
	// sent is the arguments that were last sent, perhaps in an earlier run of the inspector, and then with placeholders for their secrets.
	sent protocol.JSON
	// starting counts the calls that are on their way into the session.
	starting int
	// viewing is the number of the run that the user went back to, or 0 for the latest.
	viewing int
	task    taskSwitch
}

// keep holds on to a draft. Those of items that were only passed over are made anew each time.
func (p *Pane) keep(d *draft) { p.drafts[idOf(d.item)] = d }

func (p *Pane) draftFor(item *session.Item) *draft {
	if item == nil {
		return nil
	}
	d := p.drafts[idOf(item)]
	if p.current != nil && idOf(p.current.item) == idOf(item) {
		d = p.current
	}
	if d == nil {
		d = &draft{}
	}
	if d.item == item {
		return d
	}
	d.item = item
	if item.Key == "" || item.Kind == protocol.Resources {
		return d
	}
	if d.form == nil {
		d.sent = p.remembered.arguments[memoryKey(item)]
	}
	if wanted := schemaOf(item.Definition); d.form == nil || !bytes.Equal(wanted, d.schema) {
		p.buildForm(d, wanted)
	}
	return d
}

func schemaOf(definition protocol.Definition) protocol.JSON {
	switch definition.Kind {
	case protocol.Prompts:
		return schema.FromPrompt(definition.Raw.Get("arguments"))
	case protocol.Templates:
		return schema.FromTemplate(definition.Key)
	default:
		return definition.Raw.Get("inputSchema")
	}
}

// buildForm makes the form for a schema, carrying over what was typed under the one before.
func (p *Pane) buildForm(d *draft, definition protocol.JSON) {
	initial := secrets.Without(d.sent)
	if d.form != nil && p.drafts[idOf(d.item)] == d {
		typed, err := d.form.Value()
		if err != nil {
			// Half-written JSON cannot be carried over, and is worth more than the new schema.
			return
		}
		initial = typed
	}
	of, ws := d.item.Definition, p.ws
	options := form.Options{
		Initial: initial, SubmitLabel: p.verb,
		Submit: func(arguments protocol.JSON) tea.Cmd { return p.submit(d, arguments) },
		Preview: func(arguments protocol.JSON) protocol.JSON {
			request, _ := requestFor(of, arguments)
			return protocol.Object(protocol.M("method", protocol.String(request.Method)), protocol.M("params", request.Params))
		},
	}
	if of.Kind != protocol.Tools && ws.Client != nil {
		options.Complete = func(ctx context.Context, field, text string, others protocol.JSON) ([]string, error) {
			return ws.Client.Complete(ctx, of, field, text, others)
		}
	}
	d.schema, d.form = definition, form.New(p.theme, definition, options)
}

// requestFor returns the request that uses an item. Only a template can fail to give one.
func requestFor(of protocol.Definition, arguments protocol.JSON) (client.Request, error) {
	switch of.Kind {
	case protocol.Tools:
		return client.CallTool(of.Key, arguments), nil
	case protocol.Prompts:
		return client.GetPrompt(of.Key, arguments), nil
	case protocol.Templates:
		uri, err := schema.ExpandTemplate(of.Key, arguments)
		return client.ReadResource(uri), err
	default:
		return client.ReadResource(of.Key), nil
	}
}

// request returns the request that the form stands for now.
func (d *draft) request() (client.Request, error) {
	if d.form == nil {
		return requestFor(d.item.Definition, nil)
	}
	arguments, err := d.form.Value()
	if err != nil {
		return client.Request{}, err
	}
	return requestFor(d.item.Definition, arguments)
}

// emptyPathVariables returns those that a template's form leaves without a value.
func (d *draft) emptyPathVariables() []string {
	if d.item.Kind != protocol.Templates {
		return nil
	}
	values, _ := d.form.Value()
	return schema.EmptyPathVariables(d.item.Key, values)
}

// submit sends an item's request, remembers its arguments and moves on to the result.
func (p *Pane) submit(d *draft, arguments protocol.JSON) tea.Cmd {
	if why := p.ws.CannotSend(); why != "" {
		return views.Warn(why)
	}
	request, err := requestFor(d.item.Definition, arguments)
	if err != nil {
		return views.Warn(err.Error())
	}
	started := p.start(d, func() (client.Request, error) { return request, nil })
	p.focusOn(inResult)
	memory, key := p.ws.Memory, memoryKey(d.item)
	d.sent = arguments
	if memory == nil || arguments == nil {
		return started
	}
	return tea.Batch(started, views.Attempt(func() error { return memory.Put(key, arguments) }))
}

// start begins a call beside any others. The request is made off the UI loop; the run then comes from the session's state.
func (p *Pane) start(d *draft, request func() (client.Request, error)) tea.Cmd {
	p.keep(d)
	d.viewing = 0
	d.starting++
	ws, task := p.ws, p.asTask(d)
	return views.Async(func() error {
		made, err := request()
		if task.on {
			made.AsTask, made.TTL = true, task.ttl
		}
		if err == nil {
			_, err = ws.Client.Start(ws.Context, made)
		}
		return err
	}, func(err error) tea.Cmd {
		d.starting--
		if err != nil {
			return tea.Batch(p.Refresh(), views.Warn("Not sent: "+err.Error()))
		}
		return p.Refresh()
	})
}
