package lint

import (
	"slices"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/session/sessiontest"
)

// mangle makes one change to a session, chosen by four bytes. Changing bytes at
// random would mostly give text that is not JSON, which reaches few rules.
func mangle(frames, spare []protocol.Frame, change []byte, text protocol.JSON) []protocol.Frame {
	at, a, b := int(change[1])%len(frames), int(change[2]), int(change[3])
	frame, other := &frames[at], spare[a%len(spare)]
	pick := func(value protocol.JSON, n int) []string {
		if all := pointers(value, ""); len(all) > 0 {
			return schema.Segments(all[n%len(all)])
		}
		return nil
	}
	odd := strings.Fields(`null 0 -1 1e400 9223372036854775807 true "" [] {} [null] [[]] {"":{}} "input_required" "working" "completed" "task" 1 2 3`)
	switch change[0] % 10 {
	case 0:
		frame.Data = text
	case 1:
		frame.Data = replaced(frame.Data, pick(frame.Data, a), text)
	case 2:
		frame.Data = replaced(frame.Data, pick(frame.Data, a), protocol.JSON(odd[b%len(odd)]))
	case 3:
		frame.From = frame.From.Other()
	case 4:
		frame.Conn, frame.Exchange = uint32(a%3), uint32(b%5)
	case 5:
		frame.Data = protocol.Array(frame.Data, frames[a%len(frames)].Data)
	case 6:
		frame.Data = protocol.JSON(frame.Data).Merge(other.Data).With("id", protocol.Int(int64(b%6)))
	case 7:
		return slices.Insert(frames, at, frames[a%len(frames)])
	case 8:
		return slices.Insert(frames, at, other)
	default:
		if len(frames) > 1 {
			return slices.Delete(frames, at, at+1)
		}
	}
	return frames
}

func FuzzFoldAndRulesTakeAnyFrames(f *testing.F) {
	var sessions [][]protocol.Frame
	for _, example := range examples(f) {
		sessions = append(sessions, framesOf(example.wrong))
	}
	for n := range sessions {
		f.Add(uint16(n), uint16(n*7), []byte{byte(n), byte(n / 3), byte(n * 5), byte(n * 3), 7, 255, byte(n), 0}, []byte(`{"type":"exit"}`))
	}
	f.Fuzz(func(t *testing.T, first, second uint16, changes, text []byte) {
		frames := slices.Clone(sessions[int(first)%len(sessions)])
		for change := range slices.Chunk(changes[:min(len(changes)/4, 16)*4], 4) {
			frames = mangle(frames, sessions[int(second)%len(sessions)], change, text)
		}
		live := sessiontest.New(t, New())
		for _, frame := range frames {
			frame.Valid = false
			live.Append(frame)
		}
		live.Sync()
		state := live.State()
		for seq := protocol.Seq(1); seq <= state.Last(); seq++ {
			filter.Describe(state.Entry(seq), filter.Gist(frames[seq-1]))
			checkCounts(t, state.At(seq))
		}
		checkCounts(t, state)
	})
}

func checkCounts(t *testing.T, state *session.State) {
	open := slices.DeleteFunc(slices.Clone(state.Questions), func(q *session.Question) bool { return q.Resolution != session.Unanswered })
	running := slices.DeleteFunc(slices.Clone(state.Tasks), func(task *session.Task) bool { return task.Status == "" || task.Status.Ended() })
	if !slices.Equal(open, state.OpenQuestions) || len(running) != state.RunningTasks {
		t.Fatalf("at frame %d: %d questions are open and %d tasks run, but %d and %d are listed",
			state.Last(), len(open), len(running), len(state.OpenQuestions), state.RunningTasks)
	}
}
