// Package migrations holds the database schema, as goose migrations.
//
// Every file runs on both SQLite and PostgreSQL, except that one named *_postgres.sql runs
// on PostgreSQL alone. A released file never changes: add another.
package migrations

import "embed"

// Files are the migrations.
//
//go:embed *.sql
var Files embed.FS
