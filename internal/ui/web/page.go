package web

import (
	"crypto/sha256"
	_ "embed" // the built page
	"encoding/base64"
	"fmt"
	"io"
)

// `npm run build` in the folder page makes these.
var (
	//go:embed assets/page.js
	script string
	//go:embed assets/page.css
	style string
)

const pageFormat = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src '%s'; style-src '%s'; connect-src %s; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>hotlens</title>
<link rel="icon" href="data:image/svg+xml,%%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%%3E%%3Ccircle cx='8' cy='8' r='6' fill='none' stroke='%%23e8590c' stroke-width='3'/%%3E%%3C/svg%%3E">
<style>%s</style>
</head>
<body>
<noscript>This page needs JavaScript. "hotlens report" shows the same as text.</noscript>
<script type="application/json" id="answers">%s</script>
<script>%s</script>
</body>
</html>
`

// writePage writes the whole page as one file. With answers, which are JSON that holds
// no "<", it needs no server. Its policy lets it run only its own script and reach no other host.
func writePage(w io.Writer, answers []byte) error {
	reach := "'self'"
	if answers != nil {
		reach = "'none'"
	}
	_, err := fmt.Fprintf(w, pageFormat, digest(script), digest(style), reach, style, answers, script)
	return err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
