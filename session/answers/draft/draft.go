// Package draft has a model write the reply to a sampling request, through an
// endpoint that speaks OpenAI's chat completions.
package draft

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
)

// The limits of one draft.
const (
	MaxTime     = 10 * time.Minute
	maxResponse = 16 << 20
)

// Model is a model at an endpoint.
type Model struct {
	BaseURL, Name string
	// KeyVariable names the environment variable that holds the API key, if one is needed.
	KeyVariable string
	// Secrets are masked in what the model is sent, and learn its key. A placeholder in its reply stays text.
	Secrets *secrets.Set
}

// Draft is a model's reply. A tool call's Input is as the model wrote it, so it may not be JSON.
type Draft struct {
	answers.Reply
	// Warning, if set, says why the reply is cut short.
	Warning string
}

// Draft asks the model for a reply.
func (m *Model) Draft(ctx context.Context, q *session.Question) (Draft, error) {
	key := strings.TrimSpace(os.Getenv(m.KeyVariable))
	if m.KeyVariable != "" && key == "" {
		return Draft{}, fmt.Errorf("$%s, which api_key_env names, is not set", m.KeyVariable)
	}
	m.Secrets.Add(m.KeyVariable, key)
	params := protocol.JSON(m.Secrets.Mask(q.Params))
	names := namesOf(params)
	body, err := chatRequest(m.Name, params, names)
	if err != nil {
		return Draft{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, MaxTime, fmt.Errorf("no draft came within %s", MaxTime))
	defer cancel()
	for {
		status, response, err := m.post(ctx, key, body)
		if err != nil {
			return Draft{}, err
		}
		if status == http.StatusOK && !response.Get("error").Exists() {
			return m.reply(response, names)
		}
		if body = without(body, response.Get("error", "param").Text()); body == nil || status != http.StatusBadRequest {
			return Draft{}, refusal(status, response, key)
		}
	}
}

// without returns a request to try in place of one with a parameter that the model does not take, or nil.
// Local servers know only max_tokens, and OpenAI's reasoning models refuse it, a temperature and stop sequences.
func without(body protocol.JSON, parameter string) protocol.JSON {
	switch value := body.Get(parameter); {
	case value == nil:
	case parameter == "max_tokens":
		return body.Without(parameter).With("max_completion_tokens", value)
	case parameter == "temperature" || parameter == "stop":
		return body.Without(parameter)
	}
	return nil
}

func (m *Model) post(ctx context.Context, key string, body protocol.JSON) (status int, response protocol.JSON, err error) {
	const path = "/chat/completions"
	address, err := url.Parse(m.BaseURL)
	if err != nil {
		return 0, nil, errors.New("base_url is not a URL")
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), path) + path
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	// The conversation goes to the configured endpoint and nowhere else.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	reply, err := client.Do(request)
	if ctx.Err() != nil && err != nil {
		return 0, nil, context.Cause(ctx)
	}
	if err != nil {
		return 0, nil, fmt.Errorf("cannot reach %s: %w; check base_url, and that the model's server runs", address.Host, errors.Unwrap(err))
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, maxResponse+1))
	if err != nil {
		return 0, nil, fmt.Errorf("the model's response broke off: %w", err)
	}
	if len(data) > maxResponse {
		return 0, nil, fmt.Errorf("the model's response is over the limit of %d MiB", maxResponse>>20)
	}
	if response, err = protocol.Check(data); err != nil {
		response = protocol.String(strings.TrimSpace(string(data)))
	}
	return reply.StatusCode, response, nil
}

func refusal(status int, response protocol.JSON, key string) error {
	const longest = 300
	said := cmp.Or(response.Get("error", "message").Text(), response.Get("error").Text(), response.Get("message").Text(), response.Display())
	if key != "" {
		said = strings.ReplaceAll(said, key, "(the key)")
	}
	var advice string
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		advice = " (check api_key_env)"
	case status == http.StatusNotFound || status/100 == 3:
		advice = " (check model, and base_url, which usually ends in /v1)"
	}
	return fmt.Errorf("the endpoint answered %d %s%s: %s", status, http.StatusText(status), advice, strings.ToValidUTF8(said[:min(len(said), longest)], ""))
}

func (m *Model) reply(response protocol.JSON, names toolNames) (Draft, error) {
	choices := response.Get("choices").List()
	if len(choices) == 0 || !choices[0].Get("message").IsObject() {
		return Draft{}, errors.New("the endpoint's response is not a chat completion: check base_url")
	}
	message := choices[0].Get("message")
	reply := answers.Reply{
		Text:  cmp.Or(answers.TextOf(message.Get("content")), message.Get("refusal").Text()),
		Model: cmp.Or(response.Get("model").Text(), m.Name),
	}
	for _, call := range message.Get("tool_calls").List() {
		// The arguments are JSON within a string, though some servers leave the string out.
		arguments := strings.TrimSpace(call.Get("function", "arguments").Display())
		if arguments == "" || arguments == "null" {
			arguments = "{}"
		}
		reply.Calls = append(reply.Calls, answers.ToolCall{Name: names.restore(call.Get("function", "name").Text()), Input: protocol.JSON(arguments)})
	}
	reason := choices[0].Get("finish_reason").Text()
	reply.StopReason = map[string]string{"length": "maxTokens", "content_filter": "contentFilter"}[reason]
	thought, answered := thinking(response, message, reply.Text)
	answered = answered || reply.Calls != nil
	switch {
	case thought != "" && !answered && reason == "length":
		return Draft{}, fmt.Errorf("the model spent %s on thinking, and reached the request's maxTokens before it wrote a reply; "+
			"use a model that thinks less, or have the server allow more", thought)
	case thought != "" && !answered:
		return Draft{}, fmt.Errorf("the model spent %s on thinking, and wrote no reply; its finish reason was %q", thought, reason)
	case !answered:
		return Draft{}, fmt.Errorf("the model wrote nothing; its finish reason was %q", reason)
	case thought != "" && reason == "length":
		return Draft{reply, "It is cut short at maxTokens, since the model spent " + thought + " on thinking."}, nil
	}
	return Draft{Reply: reply}, nil
}

// thinking says how much a model thought, or "" if it did not, and whether its content is more than thought.
// OpenAI only counts the tokens. Other servers give the text in a member of its own, or in tags that open the content.
func thinking(response, message protocol.JSON, content string) (amount string, answered bool) {
	content = strings.TrimSpace(content)
	tagged := strings.HasPrefix(content, "<think>")
	if tagged {
		_, content, _ = strings.Cut(content, "</think>")
	}
	if tokens, _ := response.Get("usage", "completion_tokens_details", "reasoning_tokens").Int(); tokens > 0 {
		amount = text.Count(int(tokens), "token")
	} else if tagged || message.Get("reasoning").Text()+message.Get("reasoning_content").Text() != "" {
		amount = "its tokens"
	}
	return amount, content != ""
}
