package cli

import "github.com/spf13/cobra"

func (a *app) webCommand() *cobra.Command { return &cobra.Command{Use: "web", Hidden: true} }
