// This keeps node_modules out of ./... and the page's source out of the module's download.
module page
