"""An upload is loaded, and then the server lets go of its bytes."""

from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.testing.v1 import AppTest

from tabletrace.ui import uploads


def script():
    from tabletrace.ui.uploads import show_uploader

    show_uploader("Files")


def test_the_server_keeps_no_copy_of_an_upload(monkeypatch):
    managers, handed, add_file = [], [], MemoryUploadedFileManager.add_file

    def watched(manager, *arguments, **named):
        managers.append(manager)
        add_file(manager, *arguments, **named)

    monkeypatch.setattr(MemoryUploadedFileManager, "add_file", watched)
    monkeypatch.setattr(uploads, "load_into_session", handed.extend)
    page = AppTest.from_function(script, default_timeout=60).run()
    assert not page.file_uploader[0].upload("t.csv", b"a,b\n1,2\n").run().exception
    assert [list(files) for manager in managers for files in manager.file_storage.values()] == [[]]
    assert not page.file_uploader[0].value
    # A load goes on in the background, so it must still be able to read the file.
    assert [file.read() for file in handed] == [b"a,b\n1,2\n"]
