package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"mcploupe/protocol"
	"mcploupe/session/client"
)

// sharedFlags holds the flags that several commands take. A command adds the groups that apply to it.
type sharedFlags struct {
	// Which server, and how it is reached.
	server, config, dir, transport string
	env, envFiles, headers, inputs []string
	cleanEnv                       bool
	ca, cert, key                  string

	// What our client says and does.
	protocol, timeout, maxTime, logLevel string
	maxRounds                            uint16
	roots, without, meta                 []string
	answers                              answerFlags
	signIn                               signInFlags

	record   string
	noRecord bool

	json, quiet, verbose bool

	watch []string
	build string

	theme string
	ascii bool
}

// addSessionFlags adds all that a command needs to talk to a server as its client.
func (a *app) addSessionFlags(cmd *cobra.Command) {
	a.addTargetFlags(cmd)
	a.addSignInFlags(cmd)
	a.addClientFlags(cmd)
	a.addRecordFlags(cmd)
}

func (a *app) addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.config, "config", "", "take configured servers from this `FILE` alone, in any host's format")
	_ = cmd.MarkFlagFilename("config", "json", "jsonc", "toml")
}

func (a *app) addTargetFlags(cmd *cobra.Command) {
	f, flags := &a.flags, cmd.Flags()
	a.addConfigFlag(cmd)
	flags.StringVar(&f.server, "server", "", "the configured server of this `NAME` is the target")
	flags.StringArrayVar(&f.inputs, "input", nil, "answer a configured server's prompted input, as `ID=VALUE`")
	flags.StringArrayVarP(&f.env, "env", "e", nil, "set `KEY=VALUE` for the server; a bare KEY passes yours on")
	flags.StringArrayVar(&f.envFiles, "env-file", nil, "set the variables of a dotenv `FILE` for the server")
	flags.BoolVar(&f.cleanEnv, "clean-env", false, "pass on only PATH, HOME and a few more variables, as the strictest hosts do")
	flags.StringVar(&f.dir, "cwd", "", "start the server in this `DIR`")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send an HTTP header, as `'NAME: VALUE'`")
	flags.StringVar(&f.transport, "transport", "", "`KIND` of connection: auto, stdio, http or sse")
	a.addCertificateFlags(cmd)
	_ = cmd.MarkFlagDirname("cwd")
	_ = cmd.RegisterFlagCompletionFunc("server", a.completeServers)
	completeFlag(cmd, "transport", "auto", "stdio", "http", "sse")
}

func (a *app) addCertificateFlags(cmd *cobra.Command) {
	f, flags := &a.flags, cmd.Flags()
	flags.StringVar(&f.ca, "ca", "", "also trust the certificates in this PEM `FILE`")
	flags.StringVar(&f.cert, "cert", "", "present the client certificate in this PEM `FILE`")
	flags.StringVar(&f.key, "key", "", "the PEM `FILE` with the key of --cert")
}

func (a *app) addClientFlags(cmd *cobra.Command) {
	f, flags := &a.flags, cmd.Flags()
	flags.StringVar(&f.protocol, "protocol", "", "speak this `REV` of MCP, or auto to find out (default auto)")
	flags.StringVar(&f.timeout, "timeout", "", "give up after this `TIME` without a reply or progress; 0 is never (default 60s)")
	flags.StringVar(&f.maxTime, "max-time", "", "give up after this `TIME` in all, even with progress; 0 is never (default 1h)")
	flags.Uint16Var(&f.maxRounds, "max-rounds", client.DefaultMaxRounds, "retry a call with answers this many times (`N`) at most")
	flags.StringArrayVar(&f.roots, "root", nil, "offer a `DIR` or file:// URI as a root")
	flags.StringSliceVar(&f.without, "without", nil, "do not declare a `CAPABILITY`, such as sampling or elicitation.url")
	flags.StringArrayVar(&f.meta, "meta", nil, "add `KEY=VALUE` to the _meta of requests")
	flags.StringVar(&f.logLevel, "log-level", "", "ask for the server's log from this `LEVEL` up, such as debug")
	a.addAnswersFlag(cmd)
	_ = cmd.MarkFlagDirname("root")
	completeFlag(cmd, "protocol", revisionNames()...)
	completeFlag(cmd, "without", client.Capabilities()...)
	completeFlag(cmd, "log-level", levelNames()...)
	completeFlag(cmd, "timeout", "10s", "60s", "5m", "0")
}

func (a *app) addRecordFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.record, "record", "", "record to this `FILE`, not to the state folder; it is never overwritten")
	cmd.Flags().BoolVar(&a.flags.noRecord, "no-record", false, "keep no recording")
	cmd.MarkFlagsMutuallyExclusive("record", "no-record")
}

// addHeadlessFlags adds the flags of a command that talks to a server and prints what it says.
func (a *app) addHeadlessFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.flags.json, "json", false, "print the result as the server sent it")
	cmd.Flags().BoolVarP(&a.flags.quiet, "quiet", "q", false, "leave progress, logs and findings out of stderr")
	cmd.Flags().BoolVarP(&a.flags.verbose, "verbose", "v", false, "also show the server's stderr, and where the recording is")
	a.addUnattendedFlags(cmd)
	a.addSessionFlags(cmd)
}

func revisionNames() []string {
	names := []string{"auto"}
	for _, revision := range slices.Backward(protocol.Revisions()) {
		names = append(names, string(revision))
	}
	return names
}

func levelNames() []string {
	var names []string
	for level := protocol.LevelDebug; level <= protocol.LevelEmergency; level++ {
		names = append(names, level.String())
	}
	return names
}
