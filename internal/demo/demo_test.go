package demo

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"mcploupe/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func toolCall(name, args string) protocol.JSON {
	return protocol.Object(protocol.M("name", quote(name)), protocol.M("arguments", protocol.JSON(args)))
}

func holds(t *testing.T, value protocol.JSON, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !bytes.Contains(value, []byte(text)) {
			t.Errorf("%s is not in %.600s", text, value)
		}
	}
}

func (w *wire) listTools() (definitions []protocol.JSON) {
	for params := protocol.Object(); ; {
		page := w.result(protocol.ListTools, params)
		definitions = append(definitions, page.Get("tools").List()...)
		if page.Get("nextCursor") == nil {
			return definitions
		}
		params = params.With("cursor", page.Get("nextCursor"))
	}
}

const anOrder = `{"customer":"Example Ltd","items":[{"sku":"A-17","qty":2}],"payment":{"method":"invoice"},"deliver_on":null}`

func TestEveryToolWorksInEveryRevision(t *testing.T) {
	const quick, order = `{"seconds":0}`, `{"id":1041}`
	cases := map[string]struct{ args, want string }{
		"list_orders":         {"", "| 1041 | Demo Studio | open | 72.00 |"},
		"search_orders":       {`{"query":"ACME"}`, "| 1040 |"},
		"get_order":           {order, "Demo Studio"},
		"create_order":        {anOrder, "Order 1042 placed."},
		"check_stock":         {`{"sku":"A-17"}`, "9223372036854775807"},
		"sales_chart":         {"", `"data":"iVBORw0KGgo`},
		"order_chime":         {"", `"data":"UklGR`},
		"order_papers":        {order, "orders://order/1041"},
		"cancel_order":        {order, "cancelled: late"},
		"register_customer":   {"", "Registered Example Ltd."},
		"return_item":         {"", "a refund for the Fountain pen"},
		"pay_order":           {order, "is paid"},
		"book_delivery":       {"", "Booked for post."},
		"request_approval":    {"", "is approved"},
		"draft_reply":         {"", "Where is my order?"},
		"ask_assistant":       {"", "Acme Drafting"},
		"draft_newsletter":    {"", "newsletter"},
		"import_folders":      {"", "file:///inbox"},
		"sync_inventory":      {quick, "in sync"},
		"export_orders":       {quick, "Exported 5 orders."},
		"restock":             {quick, "Ordered 7 bottles"},
		"toggle_manager_mode": {"", "is on"},
	}
	offered := map[protocol.Revision]int{"2024-11-05": 13, "2025-03-26": 14, "2025-06-18": 18, "2025-11-25": 25, "2026-07-28": 22}
	inEachRevision(t, "", func(t *testing.T, w *wire) {
		definitions := w.listTools()
		if len(definitions) != offered[w.revision] {
			t.Errorf("%d tools are offered", len(definitions))
		}
		for _, definition := range definitions {
			name := definition.Get("name").Text()
			if name == "link_carrier" || name == "reconcile_payments" || name == "misbehave" {
				continue // they fail by design
			}
			required := definition.Get("execution", "taskSupport").Is(taskRequired)
			result := w.call(toolCall(name, cases[name].args).With("task", protocol.When(required, protocol.Object())))
			holds(t, result, cases[name].want)
			if cases[name].want == "" || result.Get("isError").Bool() {
				t.Errorf("%s gave %s", name, result)
			}
			if output := definition.Get("outputSchema"); output != nil {
				if err := conform(result.Get("structuredContent"), output); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	})
}

func TestARevisionGetsNothingNewerThanItself(t *testing.T) {
	since := map[string]protocol.Revision{
		`"annotations"`: protocol.Rev20250326, `"outputSchema"`: protocol.Rev20250618, `"structuredContent"`: protocol.Rev20250618,
		`"resource_link"`: protocol.Rev20250618, `"icons"`: protocol.Rev20251125, `"resultType"`: protocol.Rev20260728,
	}
	inEachRevision(t, "", func(t *testing.T, w *wire) {
		sent := protocol.Array(append(w.listTools(), w.call(toolCall("get_order", `{"id":1041}`)), w.call(toolCall("order_papers", `{"id":1041}`)))...)
		for member, first := range since {
			if bytes.Contains(sent, []byte(member)) != (w.revision >= first) {
				t.Errorf("%s belongs to %s and later", member, first)
			}
		}
	})
}

func TestResourcesPromptsAndCompletion(t *testing.T) {
	inEachRevision(t, "", func(t *testing.T, w *wire) {
		for _, resource := range w.result(protocol.ListResources, nil).Get("resources").Items() {
			holds(t, w.result(protocol.ReadResource, fill(`{"uri":%s}`, resource.Get("uri"))), string(resource.Get("mimeType")))
		}
		holds(t, w.result(protocol.ListTemplates, nil), stockTemplate)
		holds(t, w.result(protocol.ReadResource, fill(`{"uri":"orders://stock/south/C-40"}`)), "Brass loupe")
		missing := map[bool]int64{false: protocol.CodeResourceNotFound, true: protocol.CodeInvalidParams}[w.revision.Modern()]
		w.refuses(missing, protocol.ReadResource, fill(`{"uri":"orders://order/7"}`))

		holds(t, w.result(protocol.ListPrompts, nil), "daily_summary", "apology")
		holds(t, w.result(protocol.GetPrompt, fill(`{"name":"daily_summary"}`)), "Example Books")
		holds(t, w.result(protocol.GetPrompt, fill(`{"name":"apology","arguments":{"order":"1040","tone":"formal"}}`)), "a formal apology", "Acme")
		w.refuses(protocol.CodeInvalidParams, protocol.GetPrompt, fill(`{"name":"apology"}`))
		holds(t, w.result(protocol.Complete, fill(`{"ref":{"type":"ref/resource","uri":%s},"argument":{"name":"sku","value":"b"},
			"context":{"arguments":{"warehouse":"north"}}}`, quote(stockTemplate))), `"values":["B-02"]`)
		w.refuses(protocol.CodeInvalidParams, protocol.ListTools, fill(`{"cursor":"invented"}`))
	})
}

func TestBadCallsFailAsTheRevisionSays(t *testing.T) {
	inEachRevision(t, "", func(t *testing.T, w *wire) {
		w.refuses(protocol.CodeInvalidParams, protocol.CallTool, toolCall("purge_orders", ""))
		holds(t, w.call(toolCall("get_order", `{"id":7}`)), `"isError":true`, "no order 7")
		invalid := toolCall("create_order", `{"customer":"x","items":[{"sku":"A-17","qty":0}]}`)
		if w.revision < protocol.Rev20251125 {
			w.refuses(protocol.CodeInvalidParams, protocol.CallTool, invalid)
		} else {
			holds(t, w.call(invalid), `"isError":true`, "qty")
		}
	})
}

func TestChangesReachOnlyThoseWhoAsked(t *testing.T) {
	inEachRevision(t, "", func(t *testing.T, w *wire) {
		w.call(toolCall("create_order", anOrder))
		if w.count(protocol.ResourceUpdated) > 0 {
			t.Error("an update came before the subscription")
		}
		if w.revision.Modern() {
			id := w.start(protocol.Listen, fill(`{"notifications":{"toolsListChanged":true,"promptsListChanged":true,"resourceSubscriptions":["orders://recent"]}}`))
			holds(t, w.hear(protocol.ListenAcknowledged), `{"toolsListChanged":true,"resourceSubscriptions":["orders://recent"]}`, `subscriptionId":`+string(id))
		} else {
			w.result(protocol.Subscribe, fill(`{"uri":"orders://recent"}`))
		}
		w.call(toolCall("create_order", anOrder))
		holds(t, w.hear(protocol.ResourceUpdated), recentURI)
		w.call(toolCall("toggle_manager_mode", ""))
		w.hear(protocol.ToolsChanged)
		holds(t, w.call(toolCall("purge_orders", "")), "purged: 1")
	})
}

func TestProgressLoggingAndCancellation(t *testing.T) {
	inEachRevision(t, "", func(t *testing.T, w *wire) {
		params := withMeta(toolCall("sync_inventory", `{"seconds":0}`), protocol.MetaProgressToken, quote("p"))
		if w.revision.Modern() {
			w.call(toolCall("sync_inventory", `{"seconds":0}`)) // logs nothing
			params = withMeta(params, protocol.MetaLogLevel, quote("warning"))
		} else {
			w.result(protocol.SetLogLevel, fill(`{"level":"warning"}`))
		}
		w.call(params)
		if w.count(protocol.Progress) != steps || w.count(protocol.LogMessage) != 2 {
			t.Errorf("%d progress and %d log messages", w.count(protocol.Progress), w.count(protocol.LogMessage))
		}

		id := w.start(protocol.CallTool, toolCall("sync_inventory", `{"seconds":300}`))
		w.write(protocol.NewNotification(protocol.Cancelled, fill(`{"requestId":%s}`, id.JSON())))
		w.start(protocol.ListPrompts, nil)
		for message := (protocol.Message{}); message.Result.Get("prompts") == nil; message = w.next() {
			if message.Type == protocol.Response {
				t.Errorf("the cancelled call was answered: %s", message.Raw)
			}
		}
	})
}

func TestUndeclaredCapabilitiesAreNotUsed(t *testing.T) {
	const bare = `{"elicitation":{},"sampling":{}}`
	needs := map[string]string{"import_folders": "roots", "ask_assistant": "tools", "pay_order": "url"}
	legacy, modern := connect(t, Options{}, protocol.Rev20251125, bare), connect(t, Options{}, protocol.Latest, bare)
	for name, capability := range needs {
		params := toolCall(name, map[string]string{"pay_order": `{"id":1041}`}[name])
		holds(t, legacy.call(params), `"isError":true`, capability)
		holds(t, modern.refuses(protocol.CodeMissingCapability, protocol.CallTool, params).Get("requiredCapabilities"), capability)
	}
	holds(t, legacy.call(toolCall("request_approval", "")), `"isError":true`, "tasks")
	holds(t, legacy.call(toolCall("return_item", "")), "Return arranged")
	holds(t, modern.refuses(protocol.CodeMissingCapability, protocol.CallTool, toolCall("restock", "")), protocol.TasksExtension)
	holds(t, modern.result(protocol.CallTool, toolCall("export_orders", `{"seconds":0}`)), "Exported")
}

func TestDecliningIsNotAFailure(t *testing.T) {
	w := connect(t, Options{}, protocol.Latest, everyCapability)
	for action, want := range map[string]string{"decline": "You declined", "cancel": "You cancelled", "accept": "does not fit the form"} {
		result := w.result(protocol.CallTool, toolCall("cancel_order", `{"id":1041}`).With("inputResponses", fill(`{"reason":{"action":%s}}`, quote(action))))
		holds(t, result, want)
		if result.Get("isError").Bool() != (action == "accept") {
			t.Errorf("%s gave %s", action, result)
		}
	}
}

func TestSignInErrorThenRetry(t *testing.T) {
	w := connect(t, Options{}, protocol.Rev20251125, everyCapability)
	params := toolCall("link_carrier", `{"seconds":0}`)
	page := w.refuses(protocol.CodeURLElicitation, protocol.CallTool, params).Get("elicitations").List()[0]
	w.conforms("ElicitRequestURLParams", page)
	holds(t, w.hear(protocol.ElicitationComplete), page.Get("elicitationId").Text())
	holds(t, w.call(params), "is linked")
}

func TestTasksFailAndCancel(t *testing.T) {
	inEachRevision(t, protocol.Rev20251125, func(t *testing.T, w *wire) {
		start := func(name, args string) protocol.JSON {
			return w.result(protocol.CallTool, toolCall(name, args).With("task", protocol.When(!w.revision.Modern(), protocol.Object())))
		}
		failing := start("reconcile_payments", `{"seconds":0}`)
		holds(t, w.finish(failing), `"status":"failed"`, "The bank stopped answering")

		slow := start("export_orders", `{"seconds":300}`)
		if w.revision.Modern() {
			w.start(protocol.Listen, fill(`{"notifications":{"taskIds":[%s]}}`, slow.Get("taskId")))
			w.hear(protocol.ListenAcknowledged)
		}
		w.result(protocol.CancelTask, taskRef(slow))
		holds(t, w.finish(slow), `"status":"cancelled"`)
		w.refuses(protocol.CodeInvalidParams, protocol.GetTask, fill(`{"taskId":"unknown"}`))
		if w.revision.Modern() {
			holds(t, w.hear(protocol.TaskChanged), `"status":"cancelled"`)
			w.refuses(protocol.CodeMethodNotFound, protocol.TaskResult, taskRef(slow))
			return
		}
		holds(t, w.hear(protocol.TaskStatusChanged), `"status":"failed"`)
		holds(t, w.result(protocol.ListTasks, nil), `"failed"`, `"cancelled"`)
		w.refuses(protocol.CodeInternal, protocol.TaskResult, taskRef(failing))
		w.refuses(protocol.CodeInvalidParams, protocol.CancelTask, taskRef(slow))
		w.refuses(protocol.CodeMethodNotFound, protocol.CallTool, toolCall("restock", ""))
		holds(t, w.call(toolCall("restock", `{"seconds":0}`).With("task", protocol.Object())), protocol.MetaRelatedTask)
		holds(t, w.hear(protocol.Elicit), protocol.MetaRelatedTask)
	})
}

func TestAPinnedServerSpeaksOneRevision(t *testing.T) {
	hello := fill(`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	old := connect(t, Options{Revision: protocol.Rev20250326}, protocol.Latest, "{}")
	old.refuses(protocol.CodeMethodNotFound, protocol.Discover, nil)
	old.revision = protocol.Rev20250326
	holds(t, old.result(protocol.Initialize, hello), `"protocolVersion":"2025-03-26"`)
	old.write(fill(`[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"notifications/initialized"}]`))
	holds(t, old.next().Raw, `[{"jsonrpc":"2.0","id":"a","result":{}}]`)

	modern := connect(t, Options{Revision: protocol.Latest}, protocol.Latest, "{}")
	holds(t, modern.result(protocol.Discover, nil), `"supportedVersions":["2026-07-28"]`)
	modern.refuses(protocol.CodeMethodNotFound, protocol.Ping, nil)
	modern.revision = protocol.Rev20251125
	holds(t, modern.refuses(protocol.CodeUnsupportedRevision, protocol.Initialize, hello), `"supported":["2026-07-28"]`)

	future := connect(t, Options{}, "2031-01-01", "{}")
	holds(t, future.refuses(protocol.CodeUnsupportedRevision, protocol.Discover, nil), `"requested":"2031-01-01"`, "2024-11-05")
}

func TestMisbehaving(t *testing.T) {
	w := connect(t, Options{}, protocol.Latest, "{}")
	w.start(protocol.CallTool, toolCall("misbehave", ""))
	if message := w.next(); message.Type != protocol.NotJSON {
		t.Errorf("want stray output, got %s", message.Raw)
	}

	keptOpen, closer := io.Pipe()
	defer closer.Close()
	crash := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}
		{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"misbehave","arguments":{"how":"crash"}}}` + "\n"
	if err := Serve(t.Context(), io.MultiReader(strings.NewReader(crash), keptOpen), io.Discard, io.Discard, Options{}); err == nil {
		t.Error("the server did not crash")
	}
}
