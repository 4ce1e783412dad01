STATUS_BY_CODE = {"invalid_request": 400, "not_found": 404, "id_reused": 422}


class Refused(Exception):
    """Every reason to refuse a request. The docs rank few of them, so the server may give any."""

    def __init__(self, *codes, **fields_by_code):
        self.fields_by_code = {code: {} for code in codes} | fields_by_code
        super().__init__(*self.fields_by_code)

    def bodies(self):
        return [{"status": STATUS_BY_CODE.get(code, 409), "code": code, **fields}
                for code, fields in self.fields_by_code.items()]


class Objections:
    """Gathers reasons within a `with` block, and refuses at its end if there are any."""

    def __init__(self):
        self._fields_by_code = {}

    def add(self, code, when=True, **fields):
        if when:
            self._fields_by_code.setdefault(code, fields)
        return when

    def __enter__(self):
        return self

    def __exit__(self, error_type, error, _):
        if error_type is Refused:
            raise Refused(**self._fields_by_code | error.fields_by_code)
        if not error_type and self._fields_by_code:
            raise Refused(**self._fields_by_code)


def found(table, key):
    if key not in table:
        raise Refused("not_found")
    return table[key]
