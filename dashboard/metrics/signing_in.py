"""The dashboard's gate. It is in the script, so that it holds however Streamlit was started."""

import streamlit as st

from dashboard.server.access import NO_ACCOUNTS, accounts, is_loopback, is_right_password, names_this_computer


def require_access() -> None:
    if not (known := accounts()):
        if is_loopback(st.get_option("server.address")) and names_this_computer(
            st.context.headers.get("host", "localhost")
        ):
            return
        st.error(NO_ACCOUNTS)
    elif st.session_state.get("account", ("", "")) in known.items():  # A changed password ends the session.
        return
    else:
        with st.form("sign in", width=400):
            name, password = st.text_input("Name"), st.text_input("Password", type="password")
            if st.form_submit_button("Sign in"):
                if is_right_password(name, password):
                    st.session_state["account"] = name, known[name]
                    st.rerun()
                st.error("That name and password don't match.")
    st.stop()
