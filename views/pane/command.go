package pane

import (
	"slices"

	"mcploupe/protocol"
	"mcploupe/recordings/redact"
	"mcploupe/session/client"
)

// commandTarget returns TargetWords, after the flags that make a command's client like the one on screen.
func (w *Workspace) commandTarget() []string {
	target := w.TargetWords()
	if w.Client != nil {
		preferences := w.Client.Preferences()
		like := client.Likeness{Without: preferences.Without}
		target = withoutFlag(target, "--without")
		// A configured server brings roots of its own, to which --root only adds.
		if !slices.Contains(target, "--server") {
			target = withoutFlag(target, "--root")
			for _, root := range preferences.Roots {
				like.Roots = append(like.Roots, root.URI)
			}
		}
		return append(like.Words(), target...)
	}
	conn := w.State.Current()
	if conn == nil {
		return target
	}
	like := client.LikenessOf(conn, nil)
	like.Roots = client.RootsGiven(w.State, conn, 0)
	if conn.Start.Dir != "" {
		target = append([]string{"--cwd", conn.Start.Dir}, target...)
	}
	return append(like.Words(), target...)
}

// withoutFlag drops a flag and its value wherever they come before --.
func withoutFlag(words []string, flag string) (kept []string) {
	for len(words) > 0 && words[0] != "--" {
		if words[0] == flag && len(words) > 1 {
			words = words[2:]
		} else {
			kept, words = append(kept, words[0]), words[1:]
		}
	}
	return append(kept, words...)
}

// MaskForCommand returns a request's params and the flags and target for it as they may go into a copied command, which is masked like a report.
func (w *Workspace) MaskForCommand(method string, params protocol.JSON) (masked protocol.JSON, target []string) {
	target = w.commandTarget()
	redactor := redact.Knowing(w.Secrets)
	flags := target
	if dashes := slices.Index(target, "--"); dashes >= 0 {
		flags = target[:dashes]
		redactor.LearnLaunch(target[dashes+1:], nil, "")
	}
	for i, word := range flags {
		if i > 0 && slices.Contains([]string{"--env", "--header", "--meta"}, flags[i-1]) {
			redactor.LearnLaunch([]string{"", flags[i-1], word}, nil, "")
		} else if i == len(target)-1 && (i == 0 || flags[i-1] != "--server") {
			redactor.LearnLaunch(nil, nil, word)
		}
	}
	request := protocol.Frame{Data: protocol.Object(protocol.M("method", protocol.String(method)), protocol.M("params", params))}
	redactor.Learn(request)
	return protocol.JSON(redactor.Mask(request).Data).Get("params"), redactor.Secrets().MaskWords(target)
}
