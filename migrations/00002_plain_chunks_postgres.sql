-- +goose Up

-- PostgreSQL's compression is several times slower than an upload.
ALTER TABLE chunks ALTER COLUMN body SET STORAGE EXTERNAL;
