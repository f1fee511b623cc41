package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// cobra has a generator of manual pages, but it reads help as Markdown, which eats the
// asterisks of patterns, and it shows a flag's default in place of the name of its value.

func documented(root *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(root.Commands()), func(c *cobra.Command) bool { return !c.IsAvailableCommand() })
}

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

// roff makes text stand for itself. A line that began with a dot or an apostrophe would be a request.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n\n", "\n.PP\n\\&", "\n", "\n\\&").Replace(text)
}

// manualPage returns a command's help in the language of man(7).
func manualPage(command *cobra.Command) string {
	var page strings.Builder
	name := pageName(command)
	fmt.Fprintf(&page, ".TH %s 1 \"\" hotlens \"hotlens manual\"\n.nh\n.ad l\n", strings.ToUpper(name))
	fmt.Fprintf(&page, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n", name, roff(command.Short), roff(command.UseLine()))
	if command.Long != "" {
		fmt.Fprintf(&page, ".SH DESCRIPTION\n%s\n", roff(command.Long))
	}
	if command.HasSubCommands() {
		page.WriteString(".SH COMMANDS\n")
	}
	for _, sub := range documented(command) {
		fmt.Fprintf(&page, ".TP\n.BR %s (1)\n%s\n", pageName(sub), roff(sub.Short))
	}
	if command.HasAvailableFlags() {
		page.WriteString(".SH OPTIONS\n")
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			page.WriteString(flagEntry(flag))
		}
	})
	fmt.Fprintf(&page, ".SH EXAMPLES\n.nf\n%s\n.fi\n.SH SEE ALSO\n", roff(command.Example))
	if command.HasParent() {
		page.WriteString(".BR hotlens (1),\n")
	}
	page.WriteString(".BR perf (1).\nThe whole manual is in the folder docs, which a package puts in /usr/share/doc/hotlens.\n")
	return page.String()
}

func flagEntry(flag *pflag.Flag) string {
	valueName, usage := pflag.UnquoteUsage(flag)
	heading := `\fB` + roff("--"+flag.Name) + `\fR`
	if flag.Shorthand != "" {
		heading = `\fB` + roff("-"+flag.Shorthand) + `\fR, ` + heading
	}
	switch {
	case valueName == "":
	case flag.NoOptDefVal == "":
		heading += ` \fI` + roff(valueName) + `\fR`
	default:
		heading += `[=\fI` + roff(valueName) + `\fR]`
	}
	if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	return fmt.Sprintf(".TP\n%s\n%s\n", heading, roff(usage))
}
