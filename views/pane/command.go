package pane

import (
	"slices"

	"mcploupe/protocol"
	"mcploupe/recordings/redact"
)

// MaskForCommand returns a request's params and TargetWords as they may go into a copied command, which is masked like a report.
func (w *Workspace) MaskForCommand(method string, params protocol.JSON) (masked protocol.JSON, target []string) {
	target = w.TargetWords()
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
