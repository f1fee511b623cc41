//go:build !linux

package debuginfod

import "os"

func createPartial(folder string) (*os.File, func() (string, error), error) {
	return createNamed(folder)
}
